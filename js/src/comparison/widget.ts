import { widgetOf } from "../live";
import { comparison } from "./kind";

export default widgetOf(comparison);
