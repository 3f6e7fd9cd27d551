/** What the server tells of a session's changes. It mirrors jupyter_agents/changes/report.py. */
import { at, type Store } from '../../api';

export type Line = [kind: 'added' | 'removed' | 'same' | 'note', number: number | null, string];

export interface Part {
  title?: string;
  lines?: Line[];
  figures?: { kind: 'added' | 'removed'; url: string }[];
  is_output?: boolean;
}

export interface FileChange {
  key: string;
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  old_path?: string;
  added?: number;
  removed?: number;
  summary?: string;
  parts?: Part[];
}

export interface Changes {
  files: FileChange[];
  more: number;
  reason: string | null;
}

/** With `key`, only that file, in full. */
export function fetchChanges(store: Store, sessionId: string, key = ''): Promise<Changes> {
  return store.rest.request('GET', `_/${at(sessionId, 'changes')}?file=${encodeURIComponent(key)}`);
}
