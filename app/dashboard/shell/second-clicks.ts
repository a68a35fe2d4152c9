/**
 * The first click of a double-click can change what lies under the pointer: a retried card leaves the Failed list, and
 * the next one's link takes its place. The second click was not meant for that.
 */
export function ignoreStraySecondClicks(): void {
  let firstTarget: EventTarget | null = null;
  const check = (event: MouseEvent) => {
    if (event.detail <= 1) {
      firstTarget = event.target;
    } else if (event.target !== firstTarget) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", check, { capture: true });
}
