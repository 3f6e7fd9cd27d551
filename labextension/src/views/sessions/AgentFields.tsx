import React, { useCallback } from 'react';

import type { Capability, Spec, Store } from '../../api';
import { Choice, Field, VERBATIM } from './fields';
import { useFetched } from './useFetched';

/** Whether the user must say what to run. */
export function needsCommand(spec: Spec): boolean {
  return spec.name === 'command';
}

interface AgentFieldsProps {
  store: Store;
  spec: Spec;
  cwd: string;
  provider?: string;
}

/** Only what this agent can do. Keyed by agent, so that no choice carries over to another. */
export function AgentFields(props: AgentFieldsProps): JSX.Element {
  const { spec } = props;
  const can = (capability: Capability) => spec.capabilities.includes(capability);
  const defaults = 'Default';
  return (
    <>
      {needsCommand(spec) && (
        <Field label="Command">
          {id => <input id={id} name="args" required placeholder="python train.py" {...VERBATIM} />}
        </Field>
      )}
      {can('conversations') && <PastConversations key={props.cwd} {...props} />}
      <div className="ja-launch-row">
        {spec.permission_modes.length > 0 && (
          <Choice
            label="Permission mode"
            name="permission_mode"
            options={[['', defaults], ...spec.permission_modes.map(mode => [mode, mode])]}
          />
        )}
        {can('model') && (
          <Field label="Model">
            {id => (
              <>
                <input id={id} name="model" list={`${id}s`} placeholder={defaults} {...VERBATIM} />
                <datalist id={`${id}s`}>
                  {spec.models.map(model => (
                    <option key={model} value={model} />
                  ))}
                </datalist>
              </>
            )}
          </Field>
        )}
      </div>
      {!needsCommand(spec) && (
        <details>
          <summary>More options</summary>
          {can('terminal') && can('remote') && (
            <Choice
              label="Mode"
              name="mode"
              options={[
                ['local', 'Local: its own terminal, and chat'],
                ['remote', 'Remote: chat only']
              ]}
            />
          )}
          <Field label="Arguments">
            {id => <input id={id} name="args" placeholder="Optional" {...VERBATIM} />}
          </Field>
        </details>
      )}
    </>
  );
}

function PastConversations({ store, spec, cwd, provider }: AgentFieldsProps): JSX.Element {
  const { value = [] } = useFetched(
    useCallback(
      () => store.rest.pastConversations(spec.name, cwd, provider),
      [store, spec.name, cwd, provider]
    )
  );
  const when = (time: string) =>
    new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  const past = value.map(({ id, title, time }) => [id, `${title} (${when(time)})`]);
  return (
    <Choice label="Conversation" name="conversation_id" options={[['', 'A new one'], ...past]} />
  );
}
