/** The figures of a tool's call. Its output names each in a line, as tools/calls.py writes it. */

import React, { createContext, useContext, useEffect, useState } from 'react';

import type { Store } from '../../api';
import { useStore } from '../useStore';

const FIGURE = /\[figure ([0-9a-f]{12})\]/g;
const MAX_SHOWN = 6;
const MAX_REMEMBERED = 30;

export const FigureSource = createContext<{ store: Store; sessionId: string } | null>(null);

/** So that a figure which scrolls back into view has its height at once. */
const remembered = new Map<string, string>();

export function Figures({ output }: { output: string }): JSX.Element | null {
  const source = useContext(FigureSource);
  const ids = [...new Set(Array.from(output.matchAll(FIGURE), match => match[1]!))];
  return (
    source && (
      <>
        {ids.slice(-MAX_SHOWN).map(id => (
          <Figure key={id} id={id} {...source} />
        ))}
      </>
    )
  );
}

function Figure({ store, sessionId, id }: { store: Store; sessionId: string; id: string }) {
  const [url, setUrl] = useState(remembered.get(id));
  const [error, setError] = useState<string>();
  const online = useStore(store, state => state.connection === 'online');
  useEffect(() => {
    if (url || !online) return;
    store.rest.figure(sessionId, id).then(
      ({ url }) => {
        remembered.set(id, url);
        if (remembered.size > MAX_REMEMBERED) remembered.delete([...remembered.keys()][0]!);
        setUrl(url);
      },
      (error: Error) => setError(`The figure could not be loaded. ${error.message}`)
    );
  }, [store, sessionId, id, url, online]);
  if (!url) return <p className="ja-faint">{error ?? 'Loading the figure…'}</p>;
  return <img className="ja-figure" src={url} alt="A figure from the notebook" />;
}
