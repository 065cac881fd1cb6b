package programs

// services holds the clients of databases, clusters and clouds.
var services = []entry{
	{
		names:    "psql",
		options:  "-c|--command= -f|--file=read -o|--output=write -L|--log-file=write",
		operands: "path...",
		traits:   "runs-anything sql-client",
		finish:   noteWipingArguments,
	},
	{
		names:    "mysql mariadb mongo mongosh clickhouse-client cqlsh sqlcmd redis-cli valkey-cli",
		operands: "path...",
		traits:   "runs-anything unlisted sql-client",
		finish:   noteWipingArguments,
	},
	{names: "pg_dump pg_restore", options: "-f|--file=output -c|--clean", operands: "path..."},
	{
		names: `dropdb mysqladmin prisma drizzle-kit knex sequelize sequelize-cli typeorm supabase flyway
			liquibase dbmate goose sqlx diesel atlas`,
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names:    "kubectl oc helm kind minikube k3d eksctl docker-compose vault",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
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
	},
}
