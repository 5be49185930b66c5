import { startServer } from 'pinnace';
import { save } from '../saving.cjs';

export const setup = () => save(startServer);
