import { useEffect, useState } from 'react';

const TYPING_MS = 150;

/** The latest answer of `fetch`, which is called again, after a pause, when it changes. */
export function useFetched<T>(fetch: () => Promise<T>): { value?: T; error?: string } {
  const [result, setResult] = useState({});
  useEffect(() => {
    let current = true;
    const timer = setTimeout(async () => {
      const answer = await fetch().then(
        value => ({ value }),
        (error: Error) => ({ error: error.message })
      );
      if (current) setResult(answer);
    }, TYPING_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [fetch]);
  return result;
}
