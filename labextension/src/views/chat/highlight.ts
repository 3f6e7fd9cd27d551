/** Loaded on demand: this weighs as much as the rest of the phone page. */
import hljs from 'highlight.js/lib/common';

/** HTML in which `text` is escaped, or null for a language that we do not know. */
export function highlight(text: string, language: string): string | null {
  return hljs.getLanguage(language) ? hljs.highlight(text, { language }).value : null;
}
