import React, { useEffect, useMemo, useState } from 'react';

import { copy } from '../terminal/clipboard';
import type * as Highlighter from './highlight';
import { Icon } from './Icon';

const MAX_HIGHLIGHTED_LENGTH = 20_000;

let loaded: typeof Highlighter | undefined;

export function Code({ text, language }: { text: string; language?: string }): JSX.Element {
  const [highlighter, setHighlighter] = useState(loaded);
  const wanted = text.length <= MAX_HIGHLIGHTED_LENGTH ? language : undefined;
  useEffect(() => {
    if (wanted) {
      // With no network, the code stays plain.
      import('./highlight').then(module => setHighlighter((loaded = module)), console.warn);
    }
  }, [wanted]);
  const html = useMemo(
    () => wanted && highlighter?.highlight(text, wanted),
    [highlighter, text, wanted]
  );
  return (
    <div className="ja-code">
      <div className="ja-code-bar">
        <span>{language}</span>
        <CopyButton text={text} />
      </div>
      <pre tabIndex={0}>
        {html ? (
          <code key="highlighted" dangerouslySetInnerHTML={{ __html: html }} />
        ) : (
          <code>{text}</code>
        )}
      </pre>
    </div>
  );
}

function CopyButton({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState<string>();
  return (
    <button
      className="ja-icon-button"
      aria-label={copied === text ? 'Copied' : 'Copy the code'}
      onClick={() => void copy(text).then(() => setCopied(text))}
      onBlur={() => setCopied(undefined)}
    >
      <Icon name={copied === text ? 'check' : 'copy'} />
    </button>
  );
}
