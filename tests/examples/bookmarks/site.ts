export class SiteError extends Error {
  constructor(readonly status: number) {
    super(`The site answered ${status}.`);
  }
}

export async function download(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw new SiteError(response.status);
  return { text: await response.text(), hasPicture: response.headers.has("link") };
}
