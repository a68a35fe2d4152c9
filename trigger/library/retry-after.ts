/**
 * How long a reply's Retry-After header asks to be left alone, in milliseconds, or undefined if it makes no sense.
 * `date` is the reply's Date header.
 */
export function retryAfterMs(retryAfter?: string | null, date?: string | null): number | undefined {
  const value = retryAfter ?? "";
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : httpDate(value) - serverNow(date ?? "");
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** The server's clock counts only if it is off by more than its Date header's rounding and the journey explain. */
function serverNow(date: string): number {
  const [ours, theirs] = [Date.now(), httpDate(date)];
  return Math.abs(ours - theirs) > 5000 ? theirs : ours;
}

/** Date.parse alone finds a date in "-5", and reads the oldest of HTTP's three forms as local time. */
function httpDate(value: string): number {
  if (!/\d\d:\d\d:\d\d/.test(value)) return Number.NaN;
  return Date.parse(/:\d\d \d{4}$/.test(value) ? `${value} GMT` : value);
}
