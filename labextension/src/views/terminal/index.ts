export { TerminalView, type TerminalHandle, type TerminalProps } from './TerminalView';
