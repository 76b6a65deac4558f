import { widgetOf } from "../live";
import { corpus } from "./kind";

export default widgetOf(corpus);
