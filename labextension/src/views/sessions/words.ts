const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+|(\S)/gs;
const QUOTED = /\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs;

/** Split a command line as a shell does, with quotes and backslashes but no expansion. */
export function splitWords(line: string): string[] {
  return [...line.matchAll(WORD)].map(([word, stray]) => {
    if (stray) throw new Error(`The arguments have a ${stray} that nothing closes or follows.`);
    return word.replace(
      QUOTED,
      (_, escaped?: string, double?: string, single?: string) =>
        escaped ?? single ?? double!.replace(/\\(["\\$`])/g, '$1')
    );
  });
}
