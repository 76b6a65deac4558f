import { widgetOf } from "../live";
import { audit } from "./kind";

export default widgetOf(audit);
