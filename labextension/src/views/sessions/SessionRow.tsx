import React, { type ReactNode } from 'react';

import { hasEnded, isLive, type Session } from '../../api';
import { ago, baseName, describe, describeJob, place, tone } from './describe';
import { ListIcon } from './ListIcon';

interface Props {
  session: Session;
  agentTitle: string;
  now: number;
  current: boolean;
  unread: boolean;
  /** Left out unless sessions are being selected. */
  selected?: boolean;
  actions: ReactNode;
  onClick(): void;
}

export function SessionRow(props: Props): JSX.Element {
  const { session, now, unread, selected, actions, onClick } = props;
  const { title, notebook, warnings } = session;
  const line = isLive(session) || hasEnded(session) ? session.last_line : session.reason;
  const about = [props.agentTitle, place(session), notebook && baseName(notebook)];
  return (
    <li
      className="ja-session"
      data-session={session.id}
      data-tone={tone(session)}
      data-unread={unread || undefined}
    >
      {selected !== undefined && (
        <label className="ja-check">
          <input type="checkbox" aria-label={title} checked={selected} onChange={onClick} />
        </label>
      )}
      <button
        className="ja-session-open"
        aria-current={props.current}
        title={[title, session.cwd, notebook, line, ...warnings].filter(Boolean).join('\n')}
        onClick={onClick}
      >
        <span className="ja-session-dot" />
        <span className="ja-session-title">
          {session.pinned && <ListIcon name="pin" label="Pinned" />}
          {session.sandbox && <ListIcon name="shield" label="Sandboxed" />}
          {title}
        </span>
        <span className="ja-session-state">
          {unread && <span className="ja-session-unread">New</span>}
          {warnings.length > 0 && (
            <span role="img" aria-label="Has a warning">
              {'⚠ '}
            </span>
          )}
          {describe(session)}
        </span>
        <span className="ja-session-about">{about.filter(Boolean).join(' · ')}</span>
        <time dateTime={session.last_activity}>{ago(session.last_activity, now)}</time>
        <span className="ja-session-job">{describeJob(session, now)}</span>
        <span className="ja-session-line">{line}</span>
      </button>
      {actions && selected === undefined && <div className="ja-session-actions">{actions}</div>}
    </li>
  );
}
