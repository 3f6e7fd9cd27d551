export * from './attention';
export * from './link';
export * from './rest';
export * from './store';
export * from './types';
