import React, { useState } from 'react';

import {
  hasEnded,
  type ApiError,
  type Change,
  type Mode,
  type Session,
  type Store
} from '../../api';
import { useStore } from '../useStore';
import { IconButton } from './Icon';
import { useAction } from './useAction';

const HOLDERS = { local: 'Terminal', remote: 'Chat' };

/** Who has control, the model and the permission mode: always in view, and changed where shown. */
export function Controls({ store, session }: { store: Store; session: Session }): JSX.Element {
  const spec = useStore(store, state => state.specs.find(({ name }) => name === session.agent));
  const action = useAction();
  const [warning, setWarning] = useState<{ mode: Mode; text: string }>();
  const { id, capabilities: can, pending_mode: pending } = session;

  const change = (wish: Change) => void action.run(() => store.rest.change(id, wish));
  const switchTo = (mode: Mode, force = false) =>
    void action.run(async () => {
      setWarning(undefined);
      await store.rest.switchMode(id, mode, force).catch((error: ApiError) => {
        if (error.status !== 409 || force || !session.background) throw error;
        setWarning({ mode, text: error.message });
      });
    });

  return (
    <>
      <fieldset className="ja-controls" disabled={action.busy}>
        <Setting
          name="Control"
          value={HOLDERS[session.mode]}
          options={
            can.includes('terminal') && can.includes('remote') && !hasEnded(session)
              ? Object.values(HOLDERS)
              : []
          }
          onChange={holder => switchTo(holder === HOLDERS.local ? 'local' : 'remote')}
        />
        {(can.includes('model') || session.model) && (
          <Setting
            name="Model"
            value={session.model}
            options={can.includes('model') ? spec?.models : []}
            onChange={model => change({ model })}
          />
        )}
        {(can.includes('permission_mode') || session.permission_mode) && (
          <Setting
            name="Permissions"
            value={session.permission_mode}
            options={can.includes('permission_mode') ? spec?.permission_modes : []}
            onChange={mode => change({ permission_mode: mode })}
          />
        )}
      </fieldset>
      {action.error && (
        <div className="ja-banner" role="alert">
          <p>{action.error}</p>
          <IconButton icon="close" label="Dismiss" onClick={action.dismiss} />
        </div>
      )}
      {warning && (
        <div className="ja-banner" role="alert">
          <p>{warning.text}</p>
          <button className="ja-link" onClick={() => switchTo(warning.mode, true)}>
            Switch anyway
          </button>
          <IconButton icon="close" label="Dismiss" onClick={() => setWarning(undefined)} />
        </div>
      )}
      {pending && (
        <div className="ja-banner" role="status">
          <p>
            {pending === session.mode
              ? 'The agent restarts with its new settings'
              : `The ${HOLDERS[pending].toLowerCase()} takes control`}{' '}
            when the agent’s {session.background ? 'background work' : 'turn'} ends.
          </p>
          {pending !== session.mode && (
            <div>
              <button className="ja-link" onClick={() => switchTo(pending, true)}>
                End it and switch
              </button>
              <button className="ja-link" onClick={() => switchTo(session.mode)}>
                Cancel
              </button>
            </div>
          )}
        </div>
      )}
    </>
  );
}

interface SettingProps {
  name: string;
  value: string | null;
  options?: string[];
  onChange(value: string): void;
}

/** It shows what the host reports, never what was only asked for. */
function Setting({ name, value, options = [], onChange }: SettingProps): JSX.Element {
  const shown = value ?? 'default';
  return (
    <div className="ja-setting" title={`${name}: ${shown}`}>
      <small>{name}</small>
      <span>{shown}</span>
      {options.length > 0 && (
        <select
          aria-label={name}
          value={shown}
          onChange={event => onChange(event.currentTarget.value)}
        >
          {!options.includes(shown) && <option disabled>{shown}</option>}
          {options.map(option => (
            <option key={option}>{option}</option>
          ))}
        </select>
      )}
    </div>
  );
}
