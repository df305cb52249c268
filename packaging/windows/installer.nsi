; Installs for one user, so it needs no admin rights. packages.py defines VERSION, BUNDLE and OUTPUT.
Unicode true
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"  ; Debian has this stub, and its Wine runs only 64-bit programs
    Target amd64-unicode
!endif
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetCompressorDictSize 64

!include Integration.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define PROGRAM "$INSTDIR\PCA Desk.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\pcadesk"
!define EXTENSION_KEY "Software\Classes\.pcadesk"
!define FILE_TYPE "PCADesk.Project"

Name "PCA Desk"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\PCA Desk"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
BrandingText "PCA Desk ${VERSION}"

!define MUI_WELCOMEPAGE_TEXT "This installs PCA Desk ${VERSION} for you alone, and replaces any earlier version. Your projects and settings are kept."
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro RequireStopped PATH
    ${DoWhile} ${FileExists} "${PATH}"
        ClearErrors
        FileOpen $0 "${PATH}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "PCA Desk is running. Save your work and close it." /SD IDCANCEL IDCANCEL`
            Abort "PCA Desk is running. Nothing was changed."
        ${EndIf}
    ${Loop}
!macroend

; Deletes only the installed files, since users may have saved their own beside them.
!macro RemoveProgram
    !insertmacro RequireStopped "${PROGRAM}"
    !insertmacro RequireStopped "$INSTDIR\pcadesk.exe"
    ${If} ${FileExists} "${PROGRAM}"
        RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    Delete "${PROGRAM}"
    Delete "$INSTDIR\pcadesk.exe"
    Delete "$INSTDIR\LICENCES.txt"
!macroend

Function .onInit
    ${IfNot} ${RunningX64}
    ${OrIfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "PCA Desk needs 64-bit Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section Install
    !insertmacro RemoveProgram
    SetOutPath $INSTDIR
    File /r "${BUNDLE}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    SetOutPath $DOCUMENTS  ; the working directory of the shortcut, and of the first start
    CreateShortcut "$SMPROGRAMS\PCA Desk.lnk" "${PROGRAM}"

    WriteRegStr HKCU "${EXTENSION_KEY}" "" "${FILE_TYPE}"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}" "" "PCA Desk project"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "${PROGRAM}"
    WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
    ${NotifyShell_AssocChanged}

    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "PCA Desk"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${PROGRAM}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR
    Delete "$SMPROGRAMS\PCA Desk.lnk"
    DeleteRegKey HKCU "${EXTENSION_KEY}"
    DeleteRegKey HKCU "Software\Classes\${FILE_TYPE}"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
    ${NotifyShell_AssocChanged}
SectionEnd
