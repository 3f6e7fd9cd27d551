import React, { useState } from 'react';

const STEP = 20_000;

/** Text of any length, of which the browser lays out only as much as the reader asks for. */
export function LongText({ text, className }: { text: string; className: string }): JSX.Element {
  const [shown, setShown] = useState(STEP);
  return (
    <div className={className}>
      {text.slice(0, shown)}
      {text.length > shown && (
        <button className="ja-more" onClick={() => setShown(shown * 4)}>
          Show more ({(text.length - shown).toLocaleString()} characters left)
        </button>
      )}
    </div>
  );
}
