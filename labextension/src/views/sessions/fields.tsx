import React, { useId, type ReactNode } from 'react';

/** For input that a phone must not correct. */
export const VERBATIM = { autoCapitalize: 'off', autoCorrect: 'off', spellCheck: false };

export function Choice({
  label,
  name,
  options
}: {
  label: string;
  name: string;
  options: string[][];
}) {
  return (
    <Field label={label}>
      {id => (
        <select id={id} name={name}>
          {options.map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Field({ label, children }: { label: string; children(id: string): ReactNode }) {
  const id = useId();
  return (
    <div className="ja-launch-field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}
