import React, { memo, useState, type ReactNode } from 'react';

import type { Item } from '../../api';
import { withoutColours } from '../colours';
import { Figures } from './Figures';
import { Icon } from './Icon';
import { LongText } from './LongText';
import { Markdown } from './Markdown';
import { reveal } from './reveal';
import { ToolInput } from './ToolInput';

// An agent is given an attachment by its path in the store. The sender knows it by its name.
const ATTACHMENT = /(?<!\S)@?\/\S+\/attachments\/[\da-f]{12}\/([^\s/]+)/g;
const TOOL_STATES = { running: 'Running', done: 'Done', failed: 'Failed' };
const GIST_LENGTH = 200;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

interface Props {
  item: Item;
  /** The session's folder, which a folded call leaves out of its paths. */
  cwd: string;
  /** Marked, as the result of a search. */
  found: boolean;
  unfolded: boolean;
  showsTime: boolean;
}

export const ItemView = memo(function ItemView(props: Props) {
  const { item, found, showsTime } = props;
  return (
    <div
      className="ja-item"
      data-kind={item.kind}
      data-index={item.index}
      data-found={found || undefined}
    >
      {showsTime && <time dateTime={item.time}>{TIME.format(Date.parse(item.time))}</time>}
      <Content {...props} />
      {item.output && <Figures output={item.output} />}
    </div>
  );
});

function Content(props: Props): JSX.Element {
  const { item } = props;
  switch (item.kind) {
    case 'user':
      return <LongText className="ja-bubble" text={item.text.replace(ATTACHMENT, '📎\u00a0$1')} />;
    case 'assistant':
      return <Markdown text={item.text} />;
    case 'thinking':
      return (
        <Fold name="Thinking" gist="">
          <Markdown text={item.text} />
        </Fold>
      );
    case 'tool':
      return <ToolCall {...props} />;
    default:
      return <LongText className="ja-notice" text={item.text} />;
  }
}

function ToolCall({ item, cwd, unfolded }: Props): JSX.Element {
  const { view, state, output } = item;
  const mark = state && (
    <span className="ja-tool-state" data-state={state} role="img" aria-label={TOOL_STATES[state]}>
      {state !== 'running' && <Icon name={state === 'done' ? 'check' : 'close'} />}
    </span>
  );
  return (
    <Fold name={item.tool ?? 'Tool'} gist={gistOf(item, cwd)} mark={mark} startsOpen={unfolded}>
      <ToolInput view={view} input={item.input} />
      {output && !view?.todos?.length && (
        <LongText className="ja-output" text={withoutColours(output)} />
      )}
    </Fold>
  );
}

function gistOf({ view, text, tool }: Item, cwd: string): string {
  const done = view?.todos?.filter(todo => todo.state === 'completed').length;
  const progress = view?.todos?.length ? `${done} of ${view.todos.length} done` : '';
  const files = new Set(view?.edits?.map(edit => edit.path.split('/').pop()));
  const summary = text.startsWith(`${cwd}/`) ? text.slice(cwd.length + 1) : text;
  return view?.command || [...files].join(', ') || (text === tool ? '' : summary) || progress;
}

interface FoldProps {
  name: string;
  gist: string;
  mark?: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

/** What is folded away is not drawn at all. */
export function Fold({ name, gist, mark, startsOpen = false, children }: FoldProps): JSX.Element {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? startsOpen;
  return (
    <div className="ja-fold">
      <button
        type="button"
        className="ja-fold-head"
        aria-expanded={open}
        onClick={() => setChosen(!open)}
      >
        <Icon name="chevron" />
        <span className="ja-fold-name">{name}</span>
        <span className="ja-fold-gist">{reveal(gist.slice(0, GIST_LENGTH))}</span>
        {mark}
      </button>
      {open && <div className="ja-fold-body">{children}</div>}
    </div>
  );
}
