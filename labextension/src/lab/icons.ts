import { LabIcon } from '@jupyterlab/ui-components';

/** `jp-icon3` has Lab colour the icon for its theme. */
function icon(name: string, path: string): LabIcon {
  return new LabIcon({
    name: `jupyter-agents:${name}`,
    svgstr:
      '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
      `<path class="jp-icon3 jp-icon-selectable" fill="#616161" fill-rule="evenodd" d="${path}"/>` +
      '</svg>'
  });
}

export const agentIcon = icon(
  'agent',
  'M4 3h16a2 2 0 0 1 2 2v11a2 2 0 0 1-2 2h-9l-5 4v-4H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2z' +
    'M7.4 6.3 6 7.7l2.8 2.8L6 13.3l1.4 1.4 4.2-4.2zM13 12.7v2h5v-2z'
);
export const phoneIcon = icon(
  'phone',
  'M8 2h8a2 2 0 0 1 2 2v16a2 2 0 0 1-2 2H8a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2zM8 5v12h8V5z' +
    'M11 18.5v2h2v-2z'
);
export const sidebarIcon = icon('sidebar', 'M3 4h18v16H3zM5 6v12h9V6z');
