import { widgetOf } from "../live";
import { editor } from "./kind";

export default widgetOf(editor);
