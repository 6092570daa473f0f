//! People's devices and saved cards.

use async_trait::async_trait;
use pothik_accounts::{
    AccountsStoreError, BelongingStore, Device, MAX_DEVICES, Role, SavedCard, SignInId,
};
use pothik_units::{RiderId, Timestamp};

use super::accounts::failed;
use super::{Database, Row, SqlAccounts, Statement};

#[async_trait]
impl<D: Database> BelongingStore for SqlAccounts<D> {
    async fn put_device(
        &self,
        role: Role,
        owner: &str,
        device: &Device,
        now: Timestamp,
    ) -> Result<(), AccountsStoreError> {
        let put = "INSERT INTO devices (id, role, owner_id, sign_in_id, address, registered_at) VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (id, role) DO UPDATE SET owner_id = $3, sign_in_id = $4, address = $5, registered_at = $6";
        let drop_oldest = "DELETE FROM devices WHERE role = $1 AND owner_id = $2 AND id NOT IN (
            SELECT id FROM devices WHERE role = $1 AND owner_id = $2 ORDER BY registered_at DESC, id LIMIT $3)";
        let (role, sign_in) = (role.to_string(), device.sign_in.as_ref().map(|id| &id.0));
        let statements = vec![
            Statement::new(put, &[&device.id, &role, &owner, &sign_in, &device.address_json, &now]),
            Statement::new(drop_oldest, &[&role, &owner, &MAX_DEVICES]),
        ];
        self.database.write(statements).await.map(drop).map_err(failed)
    }

    async fn devices(&self, role: Role, owner: &str) -> Result<Vec<Device>, AccountsStoreError> {
        let sql = "SELECT id, sign_in_id, address FROM devices WHERE role = $1 AND owner_id = $2
            AND NOT EXISTS (SELECT 1 FROM revoked_sign_ins WHERE revoked_sign_ins.id = sign_in_id) ORDER BY id";
        let decode = |mut row: Row| {
            Ok(Device {
                id: row.take()?,
                sign_in: row.take::<Option<_>>()?.map(SignInId),
                address_json: row.take()?,
            })
        };
        self.database
            .read_all(Statement::new(sql, &[&role.to_string(), &owner]), decode)
            .await
            .map_err(failed)
    }

    async fn remove_device(
        &self,
        role: Role,
        owner: &str,
        id: &str,
    ) -> Result<(), AccountsStoreError> {
        self.write(Statement::new(
            "DELETE FROM devices WHERE id = $1 AND role = $2 AND owner_id = $3",
            &[&id, &role.to_string(), &owner],
        ))
        .await
    }

    async fn card_customer(&self, rider: &RiderId) -> Result<Option<String>, AccountsStoreError> {
        let statement =
            Statement::new("SELECT customer FROM card_customers WHERE rider_id = $1", &[rider]);
        self.database.read_one(statement, Row::first).await.map_err(failed)
    }

    async fn add_card_customer(
        &self,
        rider: &RiderId,
        customer: &str,
    ) -> Result<(), AccountsStoreError> {
        let sql = "INSERT INTO card_customers (rider_id, customer) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write(Statement::new(sql, &[rider, &customer])).await
    }

    async fn put_card(
        &self,
        rider: &RiderId,
        card: &SavedCard,
        now: Timestamp,
    ) -> Result<(), AccountsStoreError> {
        let sql = "INSERT INTO cards (rider_id, id, customer, brand, last4, expiry_month, expiry_year, saved_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (rider_id, id) DO UPDATE SET expiry_month = $6, expiry_year = $7, saved_at = $8";
        let SavedCard { id, customer, brand, last4, expiry_month, expiry_year } = card;
        self.write(Statement::new(
            sql,
            &[rider, id, customer, brand, last4, expiry_month, expiry_year, &now],
        ))
        .await
    }

    async fn cards(&self, rider: &RiderId) -> Result<Vec<SavedCard>, AccountsStoreError> {
        let sql = "SELECT id, customer, brand, last4, expiry_month, expiry_year FROM cards WHERE rider_id = $1 ORDER BY saved_at DESC, id";
        let decode = |mut row: Row| {
            Ok(SavedCard {
                id: row.take()?,
                customer: row.take()?,
                brand: row.take()?,
                last4: row.take()?,
                expiry_month: row.take()?,
                expiry_year: row.take()?,
            })
        };
        self.database.read_all(Statement::new(sql, &[rider]), decode).await.map_err(failed)
    }

    async fn remove_card(&self, rider: &RiderId, id: &str) -> Result<(), AccountsStoreError> {
        self.write(Statement::new(
            "DELETE FROM cards WHERE rider_id = $1 AND id = $2",
            &[rider, &id],
        ))
        .await
    }
}
