package programs

// mysqlOptions has the letters that take a value, so that the p of -upeter is no option.
const mysqlOptions = "-p|--password=?secret -u|--user= -h|--host= -P|--port="

// services holds the clients of databases, clusters and clouds.
var services = []entry{
	{
		names: "psql",
		options: `-c|--command= -f|--file=read -o|--output=write -L|--log-file=write -U|--username= -p|--port=
			-F|--field-separator= -R|--record-separator= -P|--pset=`,
		operands: "path...",
		traits:   "runs-anything sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "mysql mariadb",
		options:  mysqlOptions,
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "mongo mongosh cqlsh clickhouse-client",
		options:  "-p|--password=secret",
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "duckdb pgcli mycli litecli usql turso bq prisma",
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "sqlcmd",
		options:  "-P|-z|-Z=secret",
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "redis-cli valkey-cli",
		options:  "-a|--pass=secret -h= -p= -n= --user=",
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   finishRedis,
	},
	{
		names:    "mysqladmin",
		options:  mysqlOptions,
		operands: "path...",
		traits:   "runs-anything unlisted",
		finish:   secretAfter("password"),
	},
	{names: "pg_dump pg_restore", options: "-f|--file=output -c|--clean", operands: "path..."},
	{
		names: `dropdb drizzle-kit knex sequelize sequelize-cli typeorm supabase flyway
			liquibase dbmate goose sqlx diesel atlas`,
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names:    "kubectl oc helm kind minikube k3d eksctl",
		options:  "--from-literal=secret-pair",
		operands: "path...",
		traits:   "runs-anything unlisted no-abbreviations",
	},
	{names: "vault", operands: "path...", traits: "runs-anything unlisted", finish: secretAfter("login unseal")},
	{
		names:    "terraform tofu terragrunt",
		options:  "-chdir=chdir -out=write",
		operands: "path...",
		traits:   "runs-anything unlisted single-dash",
	},
	{
		names:    "pulumi cdk aws-cdk cdktf sam sst serverless sls vercel netlify firebase heroku glab",
		options:  "-X|--method=",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	// Their verb comes at any depth, as in "gcloud sql instances delete", so no operand counts as a subcommand.
	{
		names:    "aws awscli gcloud gsutil az azd doctl fly flyctl wrangler railway",
		operands: "path...",
		traits:   "runs-anything",
		finish:   noteWipingArguments,
	},
}
