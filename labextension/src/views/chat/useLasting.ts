import { useEffect, useState } from 'react';

/** Whether `condition` has held for `ms`, so that what passes by itself is never shown. */
export function useLasting(condition: boolean, ms: number): boolean {
  const [lasted, setLasted] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLasted(condition), condition ? ms : 0);
    return () => clearTimeout(timer);
  }, [condition, ms]);
  return condition && lasted;
}
