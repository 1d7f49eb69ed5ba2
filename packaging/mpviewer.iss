; The Windows installer, for Inno Setup 6.3 or newer. package.py defines Version and Built, the frozen folder.

[Setup]
AppId=mpviewer
AppName=mpviewer
AppVersion={#Version}
DefaultDirName={autopf}\mpviewer
DisableProgramGroupPage=yes
LicenseFile={#Built}\LICENSE
UninstallDisplayIcon={app}\mpviewer-window.exe
; A laboratory's computer seldom grants administrator rights.
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
ChangesAssociations=yes
SolidCompression=yes
WizardStyle=modern

[Tasks]
Name: "desktopicon"; Description: "{cm:CreateDesktopIcon}"; Flags: unchecked

[InstallDelete]
; Libraries of an earlier version must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Built}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\mpviewer"; Filename: "{app}\mpviewer-window.exe"
Name: "{autodesktop}\mpviewer"; Filename: "{app}\mpviewer-window.exe"; Tasks: desktopicon

[Registry]
; Only "Open with": where OMNIC is installed, a double click on a .map still starts it.
Root: HKA; Subkey: "Software\Classes\.map\OpenWithProgids"; ValueType: string; ValueName: "mpviewer.map"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\mpviewer.map"; ValueType: string; ValueData: "Infrared map"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\mpviewer.map\shell\open\command"; ValueType: string; ValueData: """{app}\mpviewer-window.exe"" ""%1"""

[Run]
Filename: "{app}\mpviewer-window.exe"; Description: "{cm:LaunchProgram,mpviewer}"; Flags: nowait postinstall skipifsilent
