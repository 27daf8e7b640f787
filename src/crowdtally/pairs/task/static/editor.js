import { startEditor } from "../answer.js";
import { Questions } from "../questions.js";

startEditor(Questions);
