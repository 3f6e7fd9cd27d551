import { expect, test } from 'vitest';

import {
  interpret,
  spawnUrlOf,
  step,
  type Connection,
  type Finding,
  type Happening
} from './connection';

const STATES: Connection[] = ['paused', 'connecting', 'online', 'offline', 'expired', 'stopped'];
const FINDINGS: Finding[] = ['reachable', 'unreachable', 'logged-out', 'no-server'];
const HAPPENINGS: Happening[] = [...FINDINGS, 'pause', 'resume', 'ready', 'dropped', 'doubt'];
const SHOWN = {
  reachable: 'online',
  unreachable: 'offline',
  'logged-out': 'expired',
  'no-server': 'stopped'
};

/** Runs the effects in a world where each probe finds `world`, until `waits` waits have passed. */
function run(from: Connection, first: Happening, world: Finding, socket: Happening, waits = 3) {
  let state = from;
  const queue = [first];
  for (let steps = 0; queue.length; steps++) {
    expect(steps, 'It goes round with no pause.').toBeLessThan(40);
    const [next, ...effects] = step(state, queue.shift()!);
    state = next;
    if (effects.includes('probe')) queue.push(world);
    if (effects.includes('open')) queue.push(socket);
    if (effects.includes('wait') && waits-- > 0) queue.push('resume');
  }
  return { state, keptTrying: waits < 0 };
}

const STARTS: [Connection, Happening][] = [
  ['paused', 'resume'],
  ['connecting', 'dropped'],
  ['online', 'dropped'],
  ['online', 'doubt'],
  ['offline', 'resume'],
  ['expired', 'resume'],
  ['stopped', 'resume']
];

test.each(STARTS.flatMap(start => FINDINGS.map(world => [...start, world] as const)))(
  'when %s, after %s, it comes to show that the world is %s',
  (from, first, world) => {
    const works = world === 'reachable';
    expect(run(from, first, world, works ? 'ready' : 'dropped')).toEqual({
      state: SHOWN[world],
      keptTrying: !works
    });
  }
);

test('a proxy that passes requests but no sockets is tried again, with pauses', () => {
  expect(run('paused', 'resume', 'reachable', 'dropped')).toEqual({
    state: 'offline',
    keptTrying: true
  });
});

test('a login that has ended closes a socket that the server still serves', () => {
  expect(step('online', 'logged-out')).toEqual(['expired', 'close', 'wait']);
});

test.each(STATES.slice(1))('a pause ends all traffic when %s', state => {
  expect(step(state, 'pause')).toEqual(['paused', 'close']);
});

test.each(HAPPENINGS.filter(each => each !== 'resume'))('%s does not end a pause', happening => {
  expect(step('paused', happening)).toEqual(['paused']);
});

test.each([
  [200, false, 'reachable'],
  [0, false, 'unreachable'],
  [504, false, 'unreachable'],
  [500, false, 'unreachable'],
  [403, false, 'logged-out'],
  [503, false, 'no-server'],
  [424, true, 'no-server'],
  [503, true, 'no-server'],
  [200, true, 'logged-out'],
  [404, true, 'logged-out'],
  [0, true, 'logged-out']
] as const)('status %i, redirected %s, means %s', (status, redirected, finding) => {
  expect(interpret(status, redirected)).toBe(finding);
});

test.each([
  ['https://h/hub/user/ada/', 'https://h/hub/spawn/ada'],
  ['https://h/lab/hub/user/a%20b@c/gpu/', 'https://h/lab/hub/spawn/a%20b@c/gpu'],
  ['https://h/hub/user/hub/user/', 'https://h/hub/spawn/hub/user'],
  ['https://h/maintenance/', undefined]
])('a server whose probe ends under %s is started at %s', (base, spawnUrl) => {
  expect(spawnUrlOf(`${base}api/agents/_/visitor`)).toBe(spawnUrl);
});
