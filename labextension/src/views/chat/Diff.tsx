import { diffLines } from 'diff';
import React, { useMemo, useState } from 'react';

import type { Edit } from '../../api';
import { FileLink } from './FileLink';
import { reveal } from './reveal';

const CONTEXT_LINES = 3;
const FIRST_LINES = 300;
// Comparing takes time by the square of this. Past it, all of the old text gives way to the new.
const MAX_CHANGED_LINES = 1000;

interface Line {
  kind: 'added' | 'removed' | 'same' | 'skipped';
  text: string;
}

const SIGNS = { added: '+', removed: '−', same: ' ', skipped: '⋯' };

export function Diff({ edit }: { edit: Edit }): JSX.Element {
  const lines = useMemo(() => compare(edit.old, edit.new), [edit.old, edit.new]);
  const [shown, setShown] = useState(FIRST_LINES);
  const count = (kind: Line['kind']) => lines.filter(line => line.kind === kind).length;
  return (
    <div className="ja-diff">
      <div className="ja-diff-bar">
        <span className="ja-diff-path">
          <FileLink place={{ path: edit.path }}>{reveal(edit.path)}</FileLink>
        </span>
        <span data-kind="added">+{count('added')}</span>
        <span data-kind="removed">−{count('removed')}</span>
      </div>
      {lines.slice(0, shown).map((line, place) => (
        <div key={place} className="ja-diff-line" data-kind={line.kind}>
          <span className="ja-diff-sign">{SIGNS[line.kind]}</span>
          <span>{reveal(line.text)}</span>
        </div>
      ))}
      {lines.length > shown && (
        <button className="ja-more" onClick={() => setShown(shown * 4)}>
          Show more ({lines.length - shown} lines left)
        </button>
      )}
    </div>
  );
}

function compare(before: string, after: string): Line[] {
  // An edit is mostly a fragment, whose last line has no break without being any different.
  const changes = diffLines(before, after, {
    maxEditLength: MAX_CHANGED_LINES,
    ignoreNewlineAtEof: true
  });
  if (!changes) {
    return [...linesOf(before, 'removed'), ...linesOf(after, 'added')];
  }
  return changes.flatMap(({ value, added, removed }) =>
    added || removed ? linesOf(value, added ? 'added' : 'removed') : shorten(linesOf(value, 'same'))
  );
}

function linesOf(text: string, kind: Line['kind']): Line[] {
  const lines = text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [];
  return lines.map(line => ({ kind, text: line }));
}

function shorten(same: Line[]): Line[] {
  const skipped = same.length - 2 * CONTEXT_LINES;
  if (skipped < 2) {
    return same;
  }
  const gap: Line = { kind: 'skipped', text: `${skipped} unchanged lines` };
  return [...same.slice(0, CONTEXT_LINES), gap, ...same.slice(-CONTEXT_LINES)];
}
