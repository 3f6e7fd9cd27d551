import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const LAB = ['@jupyterlab/*', '@lumino/*', '**/lab/*'];
const PHONE = ['**/phone/*'];

function forbid(folder, group) {
  return {
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ group, message: 'Imports run one way: api, views, then lab or phone.' }] }
      ]
    }
  };
}

export default defineConfig(
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [js.configs.recommended, ts.configs.recommended],
    plugins: { hooks },
    rules: { 'hooks/rules-of-hooks': 'error', 'hooks/exhaustive-deps': 'error' }
  },
  forbid('api', [...LAB, ...PHONE, '**/views/*', 'react']),
  forbid('views', [...LAB, ...PHONE]),
  forbid('phone', LAB),
  forbid('lab', PHONE)
);
