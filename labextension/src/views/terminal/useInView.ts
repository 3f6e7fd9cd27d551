import { useEffect, useState, type RefObject } from 'react';

/** Whether any of the element is on the screen, in a page that is itself shown. */
export function useInView(element: RefObject<HTMLElement>): boolean {
  const [inView, setInView] = useState(false);
  useEffect(() => {
    let intersecting = false;
    const update = () => setInView(intersecting && !document.hidden);
    const observer = new IntersectionObserver(entries => {
      intersecting = entries.at(-1)!.isIntersecting;
      update();
    });
    observer.observe(element.current!);
    document.addEventListener('visibilitychange', update);
    return () => {
      observer.disconnect();
      document.removeEventListener('visibilitychange', update);
    };
  }, [element]);
  return inView;
}
