import React from 'react';

import { isLive, type Session, type Task } from '../../api';
import type { Chat } from './context';
import { reveal } from './reveal';
import { stopTask } from './routes';
import { usageLine } from './usage';
import { useAction } from './useAction';

/** What the agent is doing now, in the turn and in the background. */
export function Activity({ chat, session }: { chat: Chat; session: Session }): JSX.Element | null {
  const { status, reason, background, tasks } = session;
  if (!isLive(session)) return null;
  const doing = status === 'working' ? 'Working…' : status === 'starting' ? 'Starting…' : null;
  const rest = session.asleep ? 'Asleep. A message wakes it.' : null;
  return (
    <>
      <p className="ja-activity">
        {doing && <span className="ja-tool-state" data-state="running" />}
        <span role="status">{doing || status === 'unknown' ? (reason ?? doing) : rest}</span>
        <small>{usageLine(session)}</small>
      </p>
      {background > 0 && <p className="ja-background">{background} running in the background</p>}
      {tasks.map(task => (
        <TaskRow key={task.id} chat={chat} task={task} />
      ))}
    </>
  );
}

function TaskRow({ chat, task }: { chat: Chat; task: Task }): JSX.Element {
  const action = useAction();
  return (
    <div className="ja-task">
      <span className="ja-tool-state" data-state="running" />
      <span title={task.text}>{reveal(task.text)}</span>
      <button
        className="ja-link ja-danger"
        aria-label={`Stop ${task.text}`}
        disabled={action.busy}
        onClick={() => void action.run(() => stopTask(chat, task.id))}
      >
        Stop
      </button>
      {action.error && (
        <p className="ja-error" role="alert">
          {action.error}
        </p>
      )}
    </div>
  );
}
