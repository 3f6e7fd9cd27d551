import React, { useContext, type ReactNode } from 'react';

import { FileOpener, findPlaces, type FilePlace } from '../paths';

/** It is only its text where no file can be opened. */
export function FileLink({ place, children }: { place?: FilePlace; children: ReactNode }) {
  const open = useContext(FileOpener);
  if (!open || !place) return <>{children}</>;
  // Not a button, whose text could neither wrap nor be selected.
  return (
    <span
      className="ja-file-link"
      role="link"
      tabIndex={0}
      title={`Open ${place.path}`}
      onClick={() => open(place)}
      onKeyDown={event => event.key === 'Enter' && open(place)}
    >
      {children}
    </span>
  );
}

export function WithFileLinks({ text }: { text: string }): JSX.Element {
  const parts: ReactNode[] = [];
  let end = 0;
  for (const found of useContext(FileOpener) ? findPlaces(text) : []) {
    parts.push(
      text.slice(end, found.start),
      <FileLink key={found.start} place={found.place}>
        {found.text}
      </FileLink>
    );
    end = found.start + found.text.length;
  }
  return <>{[...parts, text.slice(end)]}</>;
}
