const DOUBLE_TAP_MS = 600;
const FINGER_PX = 40;

/** An answered card goes, and the chat takes its place. A second tap there was meant for the card. */
export function ignoreSecondTaps(): void {
  let answer = { time: 0, x: 0, y: 0 };
  function onClick(event: MouseEvent): void {
    const target = event.target as Element;
    const tap = { time: Date.now(), x: event.clientX, y: event.clientY };
    if (target.closest('.ja-card-actions')) answer = tap;
    else if (
      target.closest('.ja-items') &&
      Math.abs(tap.time - answer.time) < DOUBLE_TAP_MS &&
      Math.hypot(tap.x - answer.x, tap.y - answer.y) < FINGER_PX
    ) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  window.addEventListener('click', onClick, true);
}
