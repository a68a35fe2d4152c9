/**
 * The first click of a double-click can change what lies under the pointer: a retried card leaves the Failed list, and
 * the next one's link takes its place. The second click was not meant for that.
 */
function ignoreSecondClicks(): void {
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

/** A browser presses the focused button again and again while Enter is held, and the focus moves on as cards leave. */
function ignoreHeldEnter(): void {
  const check = (event: KeyboardEvent) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  };
  addEventListener("keydown", check, { capture: true });
}

export function ignoreStrayPresses(): void {
  ignoreSecondClicks();
  ignoreHeldEnter();
}
