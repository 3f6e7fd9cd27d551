import React, { useEffect, useRef, type KeyboardEvent } from 'react';

import { IconButton } from '../chat/Icon';
import type { Pane } from './pane';

interface Props {
  pane: Pane;
  matches?: { resultIndex: number; resultCount: number };
  /** Changes each time that Find is asked for. */
  asked: number;
  onClose(): void;
}

export function FindBar({ pane, matches, asked, onClose }: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const text = () => input.current?.value ?? '';
  useEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [asked]);

  function close(): void {
    pane.find('', 'here');
    pane.xterm.focus();
    onClose();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') close();
    else if (event.key === 'Enter') pane.find(text(), event.shiftKey ? 'previous' : 'next');
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div className="ja-find" role="search">
      <input
        ref={input}
        aria-label="Find in terminal"
        placeholder="Find"
        onInput={() => pane.find(text(), 'here')}
        onKeyDown={onKeyDown}
      />
      <output>{matches && text() && `${matches.resultIndex + 1}/${matches.resultCount}`}</output>
      <IconButton icon="up" label="Previous match" onClick={() => pane.find(text(), 'previous')} />
      <IconButton icon="down" label="Next match" onClick={() => pane.find(text(), 'next')} />
      <IconButton icon="close" label="Close find" onClick={close} />
    </div>
  );
}
