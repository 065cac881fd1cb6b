package programs

// logins holds the programs that are listed only for the secrets among their
// arguments. In all else they are read like a program with no entry.
var logins = []entry{
	{
		names:    "sshpass",
		options:  "-p=secret -f=read -d= -P=",
		flags:    "-ev",
		operands: "path...",
		traits:   "unlisted options-first",
	},
	{names: "mysqldump mariadb-dump mysqlimport mysqlcheck", options: mysqlOptions, operands: "path...", traits: "unlisted"},
	{
		names:    "mongodump mongorestore mongoexport mongoimport useradd usermod",
		options:  "-p|--password=secret",
		operands: "path...",
		traits:   "unlisted",
	},
	{
		names:    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami",
		options:  "-w=secret",
		operands: "path...",
		traits:   "unlisted",
	},
	{names: "mosquitto_pub mosquitto_sub", options: "-P|--pw=secret", operands: "path...", traits: "unlisted"},
	{names: "smbclient rpcclient", options: "-U|--user=login", operands: "path...", traits: "unlisted"},
	{names: "lftp", options: "-u=login", operands: "path...", traits: "unlisted"},
	{names: "7z 7za 7zz rar unrar", options: "-p=?secret", operands: "path...", traits: "unlisted"},
	{names: "ssh-keygen", options: "-N|-P=secret", operands: "path...", traits: "unlisted"},
	{names: "htpasswd", options: "-b -i -C=", operands: "path...", traits: "unlisted", finish: htpasswdPassword},
	{
		names:    "keytool jarsigner",
		options:  "-storepass|-keypass|-srcstorepass|-deststorepass|-srckeypass|-destkeypass|-new=secret",
		operands: "path...",
		traits:   "unlisted single-dash",
	},
}
