import { useEffect, useState } from 'react';

const TYPING_MS = 150;

/** The answer of `fetch`, which is called after a pause. No answer outlives its question. */
export function useFetched<T>(fetch: () => Promise<T>): { value?: T; error?: string } {
  const [result, setResult] = useState({ fetch, answer: {} });
  useEffect(() => {
    let current = true;
    const timer = setTimeout(async () => {
      const answer = await fetch().then(
        value => ({ value }),
        (error: Error) => ({ error: error.message })
      );
      if (current) setResult({ fetch, answer });
    }, TYPING_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [fetch]);
  return result.fetch === fetch ? result.answer : {};
}
