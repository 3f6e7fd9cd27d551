import React, { useEffect, useRef, useState, type ReactNode } from 'react';

import { Icon } from './Icon';

/** Phones draw no scroll bar, and the end of a command must not go unnoticed. */
export function CardBody({ children }: { children: ReactNode }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const end = useRef<HTMLDivElement>(null);
  const [goesOn, setGoesOn] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(seen => setGoesOn(!seen.at(-1)!.isIntersecting), {
      root: frame.current,
      rootMargin: '8px'
    });
    observer.observe(end.current!);
    return () => observer.disconnect();
  }, []);
  const readOn = () =>
    frame.current!.scrollBy({ top: frame.current!.clientHeight * 0.8, behavior: 'smooth' });
  return (
    <div className="ja-card-frame">
      <div ref={frame} className="ja-card-body" tabIndex={0}>
        {children}
        <div ref={end} />
      </div>
      {goesOn && (
        <button className="ja-button ja-card-more" onClick={readOn}>
          <Icon name="down" /> More below
        </button>
      )}
    </div>
  );
}
