import { useEffect, useState } from 'react';

const QUIET_MS = 600;

let pressed = false;
// Always on, since the finger that matters came down before the card was there.
for (const type of ['pointerdown', 'pointerup', 'pointercancel', 'contextmenu']) {
  window.addEventListener(type, () => (pressed = type === 'pointerdown'), true);
}

/** False until something new has been on the screen long enough that a tap is meant for it. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    if (armed) {
      return;
    }
    const timer = setInterval(() => setArmed(!pressed && !document.hidden), QUIET_MS);
    return () => clearInterval(timer);
  }, [armed]);
  return armed;
}
