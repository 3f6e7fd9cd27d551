const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spell out the characters that would hide or reorder a part of what a person approves. */
export function reveal(text: string): string {
  return text.replace(
    UNSEEN,
    unseen => `‹U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`
  );
}
