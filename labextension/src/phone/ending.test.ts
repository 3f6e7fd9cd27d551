import { expect, test } from 'vitest';

import { parse } from '../views/chat/text/parse';
import { ending } from './ending';

test.each([
  ['## The **best** fit\n\n- one\n- *two*.', 'The best fit one two.'],
  ['x**2 + y**2', 'x**2 + y**2'],
  ['Call `f(**options)` or `a[0](1)`', 'Call f(**options) or a[0](1)'],
  ['See [the plot](fit.png) and ![](res.png)', 'See the plot and res.png'],
  ['Run\n```python\nx**2\n```', 'Run x**2'],
  ['So **$a_1 = b_1$**, for $5 or $6.', 'So <a_1 = b_1>, for $5 or $6.'],
  [
    'The first words go, and the last words of a reply stay.',
    '…and the last words of a reply stay.'
  ],
  ['$\\alpha + \\beta + \\gamma + \\delta$ is never cut in two.', '… is never cut in two.'],
  [`$$${'x + '.repeat(20)}y$$`, `<${'x + '.repeat(20)}y>`]
])('%j ends as %j', (markdown, line) => {
  const nodes = parse(markdown)!.flatMap(block => block.nodes);
  const shown = ending(nodes, 38).map(run => (typeof run === 'string' ? run : `<${run.tex}>`));
  expect(shown.join('')).toBe(line);
});
