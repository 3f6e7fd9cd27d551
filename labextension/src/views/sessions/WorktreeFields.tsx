import React, { useState } from 'react';

import { Field, VERBATIM } from './fields';

export function WorktreeFields(): JSX.Element {
  const [wanted, setWanted] = useState(false);
  return (
    <>
      <label className="ja-check">
        <input
          type="checkbox"
          name="worktree"
          onChange={event => setWanted(event.target.checked)}
        />
        Work in a git worktree of its own
      </label>
      {wanted && (
        <div className="ja-launch-row">
          <Field label="Branch">
            {id => <input id={id} name="branch" placeholder="A new one" {...VERBATIM} />}
          </Field>
          <Field label="Starting from">
            {id => <input id={id} name="base" placeholder="The last commit" {...VERBATIM} />}
          </Field>
        </div>
      )}
    </>
  );
}
