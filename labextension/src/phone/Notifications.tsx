import React, { useEffect, useState } from 'react';

import type { Store } from '../api';
import { useAction } from '../views/chat/useAction';
import { obstacle, sendTest, subscribe, subscription, unsubscribe, type TestResult } from './push';
import { Screen } from './Screen';

export function Notifications({ store }: { store: Store }): JSX.Element {
  const [on, setOn] = useState(false);
  const [tested, setTested] = useState<TestResult>();
  const action = useAction();
  useEffect(() => void subscription().then(current => setOn(Boolean(current))), [action.busy]);

  function run(job: () => Promise<unknown>): void {
    setTested(undefined);
    void action.run(job);
  }

  return (
    <Screen store={store} title="Notifications">
      <div className="ja-page ja-padded ja-stack">
        <p>
          You get one when an agent needs you, finishes or fails, even with this page closed. You
          get none for the session that you are using.
        </p>
        <p className="ja-note" role="status">
          {obstacle() ?? `Notifications are ${on ? 'on' : 'off'} for this device.`}
        </p>
        {!obstacle() && (
          <button
            className={`ja-button ${on ? '' : 'ja-primary'}`}
            disabled={action.busy}
            onClick={() => run(() => (on ? unsubscribe : subscribe)(store))}
          >
            {on ? 'Turn off' : 'Turn on'}
          </button>
        )}
        <button
          className="ja-button"
          disabled={action.busy}
          onClick={() => run(() => sendTest(store).then(setTested))}
        >
          Send a test
        </button>
        {tested && (
          <p role="status">Sent to {tested.sent === 1 ? '1 place' : `${tested.sent} places`}.</p>
        )}
        {[action.error, ...(tested?.errors ?? [])].filter(Boolean).map((error, place) => (
          <p key={place} className="ja-error" role="alert">
            {error}
          </p>
        ))}
      </div>
    </Screen>
  );
}
