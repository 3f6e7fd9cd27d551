import type { KeyboardEvent } from 'react';

// Safari ends a composition before the key that ended it arrives, and marks that key so.
const COMPOSING_KEY_CODE = 229;

export function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.keyCode === COMPOSING_KEY_CODE;
}

/** Whether a key in a text area sends its text. */
export function sends(event: KeyboardEvent): boolean {
  if (event.key !== 'Enter' || isComposing(event)) return false;
  // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
  const plainSends = !event.shiftKey && !matchMedia('(pointer: coarse)').matches;
  return plainSends || event.ctrlKey || event.metaKey;
}
