// What a user does with the installed extension. The workspace is untrusted until a case needs it trusted.

import "./reading";
import "./views";
import "./saving";
import "./testing";
import "./review";
import "./report";
