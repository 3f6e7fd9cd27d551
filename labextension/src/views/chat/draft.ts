import type { Store } from '../../api';
import { saved, type Saved } from './saved';

export interface Draft {
  text: string;
  /** Uploaded already. */
  files: { id: string; name: string }[];
}

export const EMPTY_DRAFT: Draft = { text: '', files: [] };

export function draftOf(store: Store, sessionId: string): Saved<Draft> {
  return saved(store, `draft:${sessionId}`, EMPTY_DRAFT);
}
