import type { Store } from '../../api';
import { saved, type Saved } from '../chat/saved';

/** A line to comment on. */
export interface Target {
  file: string;
  line: string;
  /** The file, the cell and the line, in words for the agent. */
  where: string;
  code: string;
}

/** The comment that is being written. It outlasts the view, and a reload. */
export function commentOf(store: Store, id: string): Saved<{ target?: Target; text: string }> {
  return saved(store, `comment:${id}`, { text: '' });
}
