import { expect, test } from 'vitest';

import type { Session } from '../../api';
import { byFolder, inOrder, matching } from './arrange';
import { describe, describePending } from './describe';

function session(id: string, fields: Partial<Session> = {}): Session {
  const usual = { agent: 'claude', provider: 'local', cwd: '/work', capabilities: ['chat'] };
  const state = { state: 'running', status: 'idle' };
  return { id, title: id, created: id, ...usual, ...state, ...fields } as Session;
}

const ids = (sessions: Session[]) => sessions.map(({ id }) => id).join('');

test('the order is: needs you, pinned, live, ended, and the newest first in each', () => {
  const sessions = [
    session('1', { status: 'waiting' }),
    session('2', { state: 'exited', pinned: true }),
    session('3'),
    session('4'),
    session('5', { state: 'exited' })
  ];
  expect(ids(inOrder(sessions))).toBe('12435');
});

test.each([
  ['', '123'],
  ['LOADER fix', '1'],
  ['sales.ipynb', '2'],
  ['stopped', '3'],
  ['loader sales', ''],
  ['.*', '']
])('the filter "%s" keeps %s', (filter, kept) => {
  const sessions = [
    session('1', { title: 'Fix the loader' }),
    session('2', { notebook: '/work/sales.ipynb' }),
    session('3', { state: 'exited', cause: 'stopped' })
  ];
  expect(ids(matching(sessions, filter))).toBe(kept);
});

test('a worktree is grouped with its repository, and another machine apart', () => {
  const worktree = { path: '/trees/a', branch: 'a', repository: '/work' } as Session['worktree'];
  const sessions = [
    session('1'),
    session('2', { provider: 'far' }),
    session('3', { cwd: '/trees/a', worktree })
  ];
  expect(byFolder(sessions).map(([folder, group]) => [folder, ids(group)])).toEqual([
    ['/work', '13'],
    ['far:/work', '2']
  ]);
});

test.each<[Partial<Session>, string]>([
  [{ state: 'exited', cause: 'stopped', exit_code: 143 }, 'Stopped'],
  [{ state: 'exited', exit_code: 2 }, 'Exited (2)'],
  [{ capabilities: ['terminal'] }, 'Running'],
  [{ waiting_for: ['job 4711'] }, 'Waiting for job 4711'],
  [{ cause: 'folder_gone' }, 'Folder gone'],
  [{ status: 'unknown', cause: 'host_silent' }, 'Not answering'],
  [{ left_running: 1 }, 'Running code'],
  [{ reason: 'API Error' }, 'Turn failed'],
  [{ status: 'waiting' }, 'Needs you']
])('%o is %s', (fields, words) => expect(describe(session('1', fields))).toBe(words));

test('a narrowing that waits names the mode that still holds', () => {
  const fields = { permission_mode: 'acceptEdits', pending_permission_mode: 'manual' };
  expect(describePending(session('1', fields))).toEqual([
    'The permission mode is still acceptEdits. It becomes manual when the turn ends.'
  ]);
  expect(describePending(session('1'))).toEqual([]);
});
