/** The buttons that undo and fork. Their dialogs are fetched on first use. */
import React, { useContext, useState } from 'react';

import type { Item, Turn } from '../../api';
import { ChatContext, type Chat } from '../chat/context';
import { IconButton } from '../chat/Icon';
import { useModule } from '../chat/useModule';
import { Navigator } from './turns';

const loadDialogs = () => import('./dialogs');

export interface Undoing {
  chat: Chat;
  turn: Turn;
  /** The key of the one file to take back. */
  file?: string;
  onUndone(): void;
}

export function UndoButton(props: Undoing): JSX.Element {
  const [open, setOpen] = useState(false);
  const dialogs = useModule(open ? loadDialogs : undefined);
  return (
    <>
      <button className="ja-link" onClick={() => setOpen(true)}>
        {props.file ? 'Undo this file' : 'Undo'}
      </button>
      {open && dialogs && <dialogs.UndoDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** `children` draws the message's buttons, which must not hold the dialog since they fade. */
export function Forkable(props: {
  item: Item;
  children(button: JSX.Element | null): JSX.Element;
}): JSX.Element {
  const chat = useContext(ChatContext);
  const navigator = useContext(Navigator);
  const [open, setOpen] = useState(false);
  const dialogs = useModule(open ? loadDialogs : undefined);
  const { item, children } = props;
  if (!chat || !navigator || item.parent) return children(null);
  const label = item.kind === 'user' ? 'Fork before this message' : 'Fork from here';
  return (
    <>
      {children(<IconButton icon="fork" label={label} onClick={() => setOpen(true)} />)}
      {open && dialogs && (
        <dialogs.ForkDialog {...{ chat, item, navigator }} onClose={() => setOpen(false)} />
      )}
    </>
  );
}
