import { useEffect, useState } from 'react';

/** The time, with a new render each minute. */
export function useMinute(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks(ticks => ticks + 1), 60_000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
