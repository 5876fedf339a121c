// The interpreter's own generator is seeded once, when the component is built.

import access from "trommel:bridge/access";
import { isRunning } from "./runtime.js";

const whileBuilding = Math.random;

Math.random = () => (isRunning ? access.random() : whileBuilding());
